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

# The rest is for test_saved_types.py. It needs bit64, data.table, dplyr, haven, hms, lubridate and xts.
marked <- function(bytes, encoding) `Encoding<-`(rawToChar(as.raw(bytes)), encoding)
wrapped <- function(x) .Internal(wrap_meta(x, 0L, 0L))
penalized <- function(x, scipen) {
  old <- options(scipen = scipen)
  on.exit(options(old))
  as.character(x)
}
doubles <- c(1e5, 123456, 0.1 + 0.2, 1 / 3, 1e-5, 1e15, -2.5, NA, NA_real_ + 1, NaN, Inf, -Inf, 0)
day <- as.Date(c("2024-02-29", NA, "1500-01-01"))
moment <- function(zone) .POSIXct(1719835200, zone)
rolled <- as.POSIXlt("2024-01-31 10:00:00", tz = "UTC")
rolled$mday <- rolled$mday + 0:1 * 30L
odd <- data.frame(id = 1:2)
odd$text <- matrix(c("a", NA, "c", "d"), 2)
odd$frame <- data.frame(u = c(1.5, 2.5), v = factor(c("p", "q")))
odd$record <- vctrs::new_rcrd(list(n = 3:4, d = 5:6))
odd$period <- lubridate::hours(1:2)
odd$items <- list(1:2, NULL)
odd$even <- list(1:2, 3:4)
odd$cube <- array(1:8, c(2, 2, 2))
odd$clock <- strptime(c("2024-03-01 08:30:00", NA), "%Y-%m-%d %H:%M:%S", tz = "Europe/Paris")

# Built afresh for each file, since writing format 2 expands the deferred strings.
types <- function() list(
  down = 10:1, through_zero = 1:-2, large_down = 3000000002:3000000000, real_down = as.numeric(3:1),
  integer_text = as.character(c(100000L, NA, -5L)), sequence_text = as.character(3:1),
  double_text = as.character(doubles), fixed_text = penalized(doubles, 999),
  scientific_text = penalized(doubles, -3), integer_levels = factor(c(100000L, 200000L, 5L)),
  sorted = sort(c(b = 2.5, a = 1)), wrapped_integer = wrapped(3:1), wrapped_text = wrapped(c("a", NA)),
  wrapped_logical = wrapped(c(TRUE, NA)), wrapped_complex = wrapped(1i), wrapped_raw = wrapped(as.raw(7)),
  wrapped_list = wrapped(list(1, "a")),
  numbers = c(0.1, NA, -Inf), complex = c(1 + 2i, NA), raw = as.raw(c(0, 10, 255)), null = NULL,
  no_text = character(), missing_text = NA_character_, awkward_text = c("", "NA", "a\\?b\n\"c\" 0x1"),
  encoded = c("é日本", marked(c(0xe9, 0x80), "latin1")),
  big = bit64::as.integer64(c("9007199254740993", NA, "5")),
  named_text = c(a = "x", b = NA), named_factor = factor(c(a = "x", b = "y")), named_day = c(a = day[1]),
  na_level = addNA(factor(c("a", NA))), no_levels = factor(NA),
  partly_named = list(1, 2, a = 3), twice_named = list(a = 1, a = 2), with_null = list(a = NULL, b = list()),
  pairs = pairlist(a = 1, b = "x"),
  text_matrix = matrix(c(letters[1:5], NA), 2), logical_matrix = matrix(c(TRUE, NA, FALSE, TRUE), 2),
  named_text_matrix = matrix(c("a", NA), 1, dimnames = list(NULL, c("u", "v"))),
  list_matrix = matrix(list(1, "a", 2, "b"), 2), cube = array(1:12, c(2, 3, 2)),
  one_way = table(wool = warpbreaks$wool), two_way = table(mtcars$am, mtcars$vs), three_way = HairEyeColor,
  quarters = ts(c(5, 6, 7), start = c(2020, 4), frequency = 4),
  zoo = zoo::zoo(c(1, 2), day[1] + 0:1), xts = xts::xts(cbind(p = c(1, 2)), day[1] + 0:1),
  day = day, integer_day = data.table::as.IDate(day), no_zone = moment(NULL), west = moment("UTC+3"),
  rolled = rolled, twice_one_thirty = as.POSIXlt(.POSIXct(1730611800 + c(0, 3600), "America/New_York")),
  odd = odd, tibble = tibble::tibble(x = 2:1, s = c("a", NA)),
  data_table = data.table::data.table(x = 2:1, s = c(NA, "a"), key = "x"),
  grouped = dplyr::group_by(tibble::tibble(x = 1:2, s = c("a", NA)), x),
  survey = tibble::tibble(
    sex = haven::labelled(c(1, 2, haven::tagged_na("a")), c(male = 1, female = 2), label = "Sex"),
    pay = haven::labelled_spss(c(10, 99, -1), c(refused = 99), na_values = 99, na_range = c(-Inf, 0)),
    wait = as.difftime(c(1, 2, NA), units = "weeks"), at = hms::hms(c(1, 60, 3600))),
  two_rows = cars[c(7, 3), ], no_columns = cars[1:3, 0], nothing = data.frame(),
  no_rows = kinds[0, ])
saveRDS(types(), "types.rds")
saveRDS(types(), "types_version_2.rds", version = 2, compress = "bzip2")
saveRDS(types(), "types_ascii.rds", ascii = TRUE)
writeBin(memCompress(serialize(types(), NULL, ascii = NA), "xz"), "types_hexadecimal.rds")
writeBin(memCompress(serialize(types(), NULL, xdr = FALSE), "xz"), "types_native.rds")
save(cars, file = "ascii.RData", ascii = TRUE)
save(list = character(), file = "nothing.RData")
saveRDS(c(1, 2, 3), "uncompressed.rds", compress = FALSE)

unmarked <- data.frame(town = marked(c(0x5a, 0xfc, 0x72, 0x69, 0x63, 0x68), "unknown"))
saveRDS(unmarked, "unmarked.rds", version = 2)
save(unmarked, cars, file = "unmarked.RData")
saveRDS(data.frame(day = .Date(c(Inf, 1.5)), time = moment("PDT")), "lossy.rds")

coded <- data.frame(y = c(1, 3, 2, 7, 5, 9, 4, 8, 12), day = as.Date("2020-01-01") + c(0:7, 20))
coded$sum <- coded$named <- coded$linear <- coded$custom <- coded$plain <- gl(3, 1, 9, c("a", "b", "c"))
contrasts(coded$sum) <- contr.sum(3)
contrasts(coded$named) <- "contr.helmert"
contrasts(coded$linear, 1) <- contr.poly(3)
contrasts(coded$custom) <- cbind(first = c(2, -1, -1), rest = c(0, 1, -1))
slopes <- function(rows) sapply(names(coded)[-1], simplify = FALSE,
                                function(x) coef(lm(reformulate(x, "y"), rows)))
saveRDS(list(frame = coded, all = slopes(coded), later = slopes(coded[coded$y > 2, ])), "coded.rds")

# A workspace as a course leaves it, with a data frame at each end.
first <- last <- cars
plain <- function(a, ...) a + 1
compiled <- compiler::cmpfun(function(x, n = 2) { for (i in 1:n) x <- sapply(x, function(v) v ~ i); x })
fit <- glm(am ~ wt, binomial, mtcars)
long <- reformulate(rep("x", 1500), "y")
store <- new.env()
store$self <- store
store$frame <- cars
delayedAssign("later", stop("never"), assign.env = store)
setClass("Study", representation(rows = "data.frame", note = "ANY"))
study <- new("Study", rows = cars, note = NULL)
extended <- setClass("Extended", contains = "data.frame")(cars)
internals <- list(sum, `if`, quote(x), expression(1), globalenv(), .BaseNamespaceEnv, asNamespace("stats"),
                  as.environment("package:stats"), new("externalptr"), rlang::new_weakref(store), alist(a = ))
endless <- 1:1e10
impostor <- structure("soon", class = "Date")
suppressWarnings(save(first, plain, compiled, fit, long, store, study, extended, internals, endless, impostor,
                      last, file = "course.RData", compress = "xz"))
save(list = paste0("v", 1:1500), envir = list2env(setNames(as.list(1:1500), paste0("v", 1:1500))),
     file = "many.RData", compress = "xz")
