# Writes the files that test_saved.py reads. Run it in this folder.
kinds <- data.frame(
  real = c(1.5, NA, -2), whole = c(1L, NA, 3L), counts = 1:3, flag = c(TRUE, NA, FALSE),
  text = c("Zürich", NA, "NA"), size = factor(c("S", NA, "L"), levels = c("S", "M", "L")),
  grade = ordered(c("low", "high", "low"), levels = c("low", "high")),
  day = as.Date(c("2024-02-29", NA, "1960-01-01")),
  time = as.POSIXct(c("2024-07-01 12:00:00.5", NA, "2024-01-01 00:00:00"), tz = "America/New_York"),
  row.names = c("a", "b", "c"))
saveRDS(kinds, "kinds.rds")
saveRDS(kinds, "kinds_version_2.rds", version = 2, compress = "xz")

nested <- data.frame(id = I(c(7, 8)))
nested$scaled <- scale(c(1, 3), scale = FALSE)
nested$spectrum <- I(matrix(1:4, 2, dimnames = list(NULL, c("red", "blue"))))
nested$plain <- matrix(c(5, 6, 7, 8), 2)
nested$named <- c(u = 1, v = 2)
nested$items <- list(1:2, "x")
twice <- data.frame(a = 1, a = 2, check.names = FALSE)
saveRDS(twice, "twice.rds")

tibble <- structure(list(x = c(1, 2)), class = c("tbl_df", "tbl", "data.frame"), row.names = c(NA, -2L))
complete <- na.omit(airquality)
empty <- iris[0, ]
x <- as.matrix(mtcars[1:2, 1:3])
weights <- c(a = 1L, b = NA)
parts <- list(n = 3, label = "fit")
save(warpbreaks, nested, tibble, complete, empty, x, weights, parts, file = "several.RData")
