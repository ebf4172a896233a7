function lasso_soft_threshold
% Sparse regression by accelerated iterative soft thresholding (FISTA).
m = 55; n = 115; iters = 45; lambda = 0.03; step = 0.12;
[j, i] = meshgrid(1:n, 1:m);
A = mod(i.*i.*j + 17*i.*j.*j + 31*j, 211) / 105 - 1;
A = A ./ sqrt(sum(A.^2));
truth = zeros(n, 1);
truth(5:19:n) = 1.5;
b = A * truth + 0.02*sin((1:m)');
x = zeros(n, 1); z = x; t = 1;
for k = 1:iters
    g = z - step * (A' * (A*z - b));
    xn = sign(g) .* max(abs(g) - step*lambda, 0);
    tn = (1 + sqrt(1 + 4*t^2)) / 2;
    z = xn + (t - 1)/tn * (xn - x);
    x = xn; t = tn;
end
fprintf('%.4g %.4g\n', 0.5*norm(A*x - b)^2 + lambda*norm(x, 1), max(x));
end
