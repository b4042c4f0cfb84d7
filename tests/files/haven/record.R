# Writes the Stata, SPSS and Excel files that the tests and the manual read, and haven's answers for them.
# Usage, from the project's root: Rscript tests/files/haven/record.R
library(haven)
here <- function(name) file.path("tests/files/haven", name)
example <- function(name) file.path("rlike/datasets/examples", name)

births <- MASS::birthwt[c("bwt", "age", "lwt", "race", "smoke")]
writexl::write_xlsx(list(
  births = births,
  report = setNames(data.frame(c(NA, "bwt", head(births$bwt), NA, "Source: MASS"),
                               c(NA, "age", head(births$age), NA, NA)), c("Six births", ""))
), example("birthwt.xlsx"))
births$race <- labelled(births$race, c(white = 1L, black = 2L, other = 3L), label = "Mother's race")
births$smoke <- labelled(births$smoke, c(no = 0L, yes = 1L), label = "Smoked in pregnancy")
attr(births$bwt, "label") <- "Birth weight in grams"
write_dta(births, example("birthwt.dta"))

survey <- data.frame(
  y = c(1.5, 2.25, NA, 4, 3.5, 8, 6.5, 7, 2, 5.25),
  town = c("Zürich", "Köln", "", "Oslo", "Köln", "Oslo", "Zürich", "Oslo", "Köln", "Oslo"),
  day = as.Date("2020-02-27") + c(0:3, NA, -30000, 6:9),
  moment = as.POSIXct("2021-03-04 05:06:07", "UTC") + 1000 * c(NA, 1:9)
)
answers <- c(Never = 1, Often = 3, Always = 10, Often = 11, "Not asked" = -1)
stata <- spss <- survey
stata$answer <- labelled(c(3, 1, 1, 2, tagged_na("a"), 10, 3, NA, 1, 11), c(answers, Refused = tagged_na("a")),
                         label = "How often?")
spss$answer <- labelled_spss(c(3, 1, 1, 2, 99, 10, 3, 97, 1, 11), c(answers, Refused = 99), na_values = 99,
                             na_range = c(95, 98), label = "How often?")
spss$sex <- labelled(c("m", "f", "f", "x", "m", "f", "m", "m", "f", "x"), c(male = "m", female = "f"))
spss$spell <- hms::hms(seconds = 90 * 1:10)
write_dta(stata, here("survey.dta"))
write_dta(stata[-1], here("old.dta"), version = 8)
write_sav(spss, here("survey.sav"))
write_sav(spss, here("survey.zsav"), compress = "zsav")
saveRDS(read_sav(here("survey.sav")), here("survey.rds"))
writexl::write_xlsx(cbind(survey, flag = c(NA, 1:9 > 4)), here("survey.xlsx"))

d <- read_sav(here("survey.sav"))
describe <- function(f) list(levels = levels(f), values = as.character(f))
styles <- c("default", "labels", "values", "both")
fit <- lm(y ~ as_factor(answer) + day, d)
jsonlite::write_json(list(
  answer = sapply(styles, function(style) describe(as_factor(d$answer, style)), simplify = FALSE),
  sex = sapply(styles, function(style) describe(as_factor(d$sex, style)), simplify = FALSE),
  user_na = describe(as_factor(read_sav(here("survey.sav"), user_na = TRUE)$answer)),
  stata_levels = levels(as_factor(read_dta(here("survey.dta"))$answer)),
  days = as.numeric(d$day), seconds = as.numeric(d$moment),
  as_factor = as.list(coef(fit)),
  as_number = as.list(coef(lm(y ~ answer + day, d)))
), here("answers.json"), digits = NA, na = "null", auto_unbox = TRUE)
