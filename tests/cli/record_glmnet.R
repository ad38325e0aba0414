# Records glmnet's lasso on the examples, for test_penalties.py. From the repository's root:
#   Rscript tests/cli/record_glmnet.R > tests/cli/glmnet.json
suppressMessages(library(glmnet))

record <- function(data, target, features, lambda, weights = NULL) {
  table <- read.csv(file.path("examples", data))
  table <- table[complete.cases(table[c(target, features, weights)]), ]
  fit <- glmnet(
    as.matrix(table[features]), table[[target]],
    weights = if (is.null(weights)) rep(1, nrow(table)) else table[[weights]],
    lambda = lambda, control = list(thresh = 1e-30, maxit = 1e7)
  )
  sprintf(
    '{"data": "%s", "formula": "%s ~ %s", "lambda": %s, "options": [%s],\n "coefficients": [%s]}',
    data, target, paste(features, collapse = " + "), lambda,
    if (is.null(weights)) "" else sprintf('"--weights=%s"', weights),
    paste(sprintf("%.15g", as.numeric(coef(fit))), collapse = ", ")
  )
}

places <- c("Area", "Age", "ToBank", "ToBus", "ToCafe", "ToGym", "ToSchool", "ToStation", "ToZoo")
cases <- c(
  record("houses.csv", "Price", places, 2000),
  record("houses.csv", "Price", places, 300, weights = "Floors"),
  record("ice-cream.csv", "Sales", c("Temperature", "Rainfall"), 5)
)
cat("[", paste(cases, collapse = ",\n"), "]\n", sep = "")
