# ROC curves.
# library: pROC

## roc: a score that falls with the risk
low <- birthwt$low
weight <- birthwt$lwt
curve <- roc(low, weight)
print(curve)
c(curve$thresholds, curve$sensitivities, curve$specificities)
coords(curve, "local maximas")
coords(curve, c(0.5, 0.9, 0, 1), input = "spec")
coords(curve, c(0.5, 1, 0), input = "sens", ret = c("threshold", "tn", "sensitivity"))
coords(curve, c(120, 130, 10), ret = "all")
as.numeric(coords(curve, "best", best.method = "closest.topleft", best.weights = c(2, 0.3), ret = c("threshold", "youden", "closest.topleft")))

## roc: percentages, parts of the area and other ways in
curve <- roc(low ~ age, birthwt, ci = TRUE, percent = TRUE, direction = "<")
print(curve)
coords(curve, c(20, 25), ret = "all")
print(auc(curve, partial.auc = c(100, 80)))
manual <- mtcars$am == 1
time <- mtcars$qsec
plain <- roc(manual, time)
print(plain)
print(auc(plain, partial.auc = c(0.5, 0.9), partial.auc.focus = "se", partial.auc.correct = TRUE))
print(ci.auc(mtcars$vs, mtcars$drat, conf.level = 0.8))
print(roc(controls = c(1, 2, 3, 5), cases = c(3, 4, 6)))
as.numeric(auc(roc(esoph$ncases > 0, esoph$agegp)))
as.numeric(auc(roc(cyl ~ qsec, mtcars, levels = c(8, 4))))
fails(roc(mtcars$am, iris$Sepal.Width), c("length"))
fails(roc(sex ~ body_mass_g, penguins, na.rm = FALSE), c("missing"))

## ci.auc: the bootstrap on R's stream
curve <- roc(birthwt$low, birthwt$lwt)
set.seed(1)
print(ci.auc(curve, method = "bootstrap", boot.n = 100))
as.numeric(ci.auc(auc(curve, partial.auc = c(1, 0.7)), boot.n = 50))
