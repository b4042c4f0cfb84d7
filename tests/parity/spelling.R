# Spells an R statement in Python, by rlike's naming rules. `r.` is base_r.py, whose names are in SHIMMED.

KEYWORDS <- c("lambda", "in", "as", "from", "class", "global", "import", "is", "not", "or", "and")
# The functions IN_DATA evaluate the arguments PER_ROW in the data, so Python passes those as text.
IN_DATA <- c("lm", "glm", "aov", "update", "regsubsets", "pcr", "plsr", "lm.ridge", "model.frame", "glm.nb",
             "rlm", "lmer", "glmer", "glmer.nb", "lme", "gls", "manova", "lm_robust", "iv_robust", "ivreg",
             "gam", "bam", "loess", "nls", "polr", "multinom", "zeroinfl", "hurdle", "rq", "lda", "qda",
             "coxph", "clogit", "survfit", "survdiff", "survreg", "xtabs", "aggregate")
PER_ROW <- c("subset", "weights", "offset", "clusters", "cluster", "id")
OPERATORS <- c("+" = "+", "-" = "-", "*" = "*", "/" = "/", "^" = "**", "<" = "<", ">" = ">",
               "<=" = "<=", ">=" = ">=", "==" = "==", "!=" = "!=", "%*%" = "@", "&" = "&", "|" = "|")
RENAMED <- c(c = "r.c", list = "r.list", data.frame = "r.data_frame", ":" = "r.colon")

py_name <- function(name) {
  name <- gsub(".", "_", name, fixed = TRUE)
  if (name %in% KEYWORDS) paste0(name, "_") else name
}
py_string <- function(text) as.character(toJSON(text, auto_unbox = TRUE))
r_text <- function(e) paste(trimws(deparse(e, width.cutoff = 500)), collapse = " ")
is_empty <- function(e) is.symbol(e) && !nzchar(as.character(e))

py_constant <- function(e) {
  if (is.null(e)) "None"
  else if (is.na(e)) "r.NA"
  else if (is.logical(e)) (if (e) "True" else "False")
  else if (is.character(e)) py_string(e)
  else if (is.infinite(e)) "r.Inf"
  else format(e, digits = 15, scientific = if (e == round(e) && abs(e) < 1e15) FALSE else NA)
}

py_arguments <- function(e, head) {
  args <- as.list(e)[-1]
  keys <- if (is.null(names(args))) rep("", length(args)) else names(args)
  values <- vapply(seq_along(args), function(i) {
    # nlme's `weights` is a variance structure, such as varIdent(), and not a column.
    in_data <- head %in% IN_DATA && keys[i] %in% PER_ROW && !grepl("^var[A-Z]\\w+\\(", r_text(args[[i]]))
    if (in_data) py_string(r_text(args[[i]])) else py(args[[i]])
  }, "")
  if (head %in% names(RENAMED) && any(nzchar(keys)))
    return(paste0("{", paste0(vapply(keys, py_string, ""), ": ", values, collapse = ", "), "}"))
  named <- nzchar(keys)
  if (is.unsorted(named)) stop("unnamed argument after a named one: ", r_text(e))
  paste(ifelse(named, paste0(vapply(keys, py_name, ""), "=", values), values), collapse = ", ")
}

# Python ranks these operators differently from R, so their operands and results get brackets.
py_operand <- function(e, outer) {
  inner <- if (is.call(e)) as.character(e[[1]])[1] else ""
  unsafe <- inner %in% c(names(OPERATORS), "!") && any(c(inner, outer) %in% c("&", "|", "!", "%*%"))
  if (unsafe) paste0("(", py(e), ")") else py(e)
}

py <- function(e) {
  if (is.symbol(e)) return(py_name(as.character(e)))
  if (!is.call(e)) return(py_constant(e))
  head <- as.character(e[[1]])[1]
  if (head == "~") return(py_string(r_text(e)))
  if (head == "(") return(paste0("(", py(e[[2]]), ")"))
  if (head == "!") return(paste0("~", py_operand(e[[2]], head)))
  if (head == "$") return(paste0("r.get(", py(e[[2]]), ", ", py_string(as.character(e[[3]])), ")"))
  if (head == "function") return(paste0("lambda ", paste(names(e[[2]]), collapse = ", "), ": ", py(e[[3]])))
  if (head == "[") {
    index <- vapply(as.list(e)[-(1:2)], function(i) if (is_empty(i)) "None" else py(i), "")
    return(paste0("r.pick(", py(e[[2]]), ", ", paste(index, collapse = ", "), ")"))
  }
  if (head %in% names(OPERATORS)) {
    if (length(e) == 2) return(paste0(head, py(e[[2]])))
    return(paste(py_operand(e[[2]], head), OPERATORS[[head]], py_operand(e[[3]], head)))
  }
  if (head == "c" && is.null(names(e)) && all(vapply(as.list(e)[-1], is.character, TRUE)))
    return(paste0("[", py_arguments(e, head), "]"))
  if (head != ":" && head != make.names(head)) stop("no Python spelling for ", head)
  name <- if (head %in% names(RENAMED)) RENAMED[[head]]
          else if (py_name(head) %in% SHIMMED) paste0("r.", py_name(head))
          else py_name(head)
  paste0(name, "(", py_arguments(e, head), ")")
}

py_statement <- function(e) {
  if (!(is.call(e) && identical(e[[1]], quote(`<-`)))) return(py(e))
  target <- e[[2]]
  if (is.symbol(target)) return(paste(py(target), "=", py(e[[3]])))
  if (!identical(target[[1]], quote(`$`))) stop("assign to a name or to frame$column: ", r_text(e))
  frame <- py(target[[2]])
  sprintf("%s = r.with_column(%s, %s, %s)", frame, frame, py_string(as.character(target[[3]])), py(e[[3]]))
}
