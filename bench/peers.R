# Rscript peers.R PEER FILE [COLUMNS]: times one R peer and prints its seconds, then its answer.
# FILE is CSV or, when COLUMNS is given, a matrix of doubles whose last column is the target.
suppressPackageStartupMessages({
  library(data.table)
  library(fixest)
  library(quantreg)
})
setDTthreads(0)
setFixest_nthreads(0)
set.seed(1)

arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
path <- arguments[2]

split_table <- function(table) {
  list(x = cbind(1, table[, -ncol(table)]), y = table[, ncol(table)])
}

if (length(arguments) == 3) {
  cells <- readBin(path, "double", file.size(path) / 8)
  arrays <- split_table(matrix(cells, ncol = as.integer(arguments[3]), byrow = TRUE))
}

median_fit <- function(problem, method) {
  rq.fit(problem$x, problem$y, tau = 0.5, method = method)$coefficients
}

# The answer is the sum of absolute residuals.
sparse_median_fit <- function(table) {
  design <- Matrix::sparse.model.matrix(~ x1 + x2 + x3 + x4 + x5 + shop, table)
  rows <- as(design, "RsparseMatrix")
  x <- new("matrix.csr", ra = rows@x, ja = rows@j + 1L, ia = rows@p + 1L, dimension = dim(rows))
  room <- list(tmpmax = 50 * ncol(rows) + 4e5, nnzlmax = 2e6, nsubmax = 2e6)
  sum(abs(table$y - design %*% rq.fit.sfn(x, table$y, control = room)$coefficients))
}

call <- switch(peer,
  fixest = function() {
    coef(feols(y ~ x1 + x2 + x3 + x4 + x5 | shop + product + region,
               fread(path, drop = "date"), vcov = "iid", lean = TRUE))
  },
  cv_glmnet = function() {
    as.numeric(coef(glmnet::cv.glmnet(arrays$x[, -1], arrays$y), s = "lambda.min"))
  },
  fread_pfn = function() median_fit(split_table(as.matrix(fread(path))), "pfn"),
  fread_sfn = function() sparse_median_fit(fread(path)),
  pfn_nid = function() {
    summary(rq(y ~ x - 1, data = arrays, method = "pfn"), se = "nid")$coefficients[, 2]
  },
  function() median_fit(arrays, peer)
)

# The same rule as best_time in measure.py.
times <- c()
while (sum(times) < 0.5 || (length(times) < 3 && sum(times) < 3)) {
  start <- Sys.time()
  answer <- suppressWarnings(call())
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(sprintf("%.17g", c(min(times), answer)), "\n")
