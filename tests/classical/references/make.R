# Writes what R's own packages give for rows.csv. Run it in this folder, with ppcor, parmigene and lars.
rows <- as.matrix(read.csv("rows.csv", header = FALSE))
save <- function(matrix, name) write.table(matrix, name, sep = ",", row.names = FALSE, col.names = FALSE)

save(ppcor::pcor(rows, method = "spearman")$estimate, "ppcor.csv")

information <- -0.5 * log(1 - pmin(cor(rows)^2, 0.999999))
diag(information) <- 0
save(parmigene::aracne.a(information, eps = 0.1), "aracne.csv")

path <- lars::lars(rows[, -1], rows[, 1], type = "lasso", normalize = FALSE, max.steps = 5)
save(t(path$beta[-1, ]), "lars.csv")
