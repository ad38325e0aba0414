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

call <- switch(peer,
  fixest = function() {
    coef(feols(y ~ x1 + x2 + x3 + x4 + x5 | shop + product + region,
               fread(path, drop = "date"), vcov = "iid", lean = TRUE))
  },
  fread_pfn = function() median_fit(split_table(as.matrix(fread(path))), "pfn"),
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
