function kernel_ridge_regression()
    % Fits an RBF kernel ridge model by conjugate gradients and predicts on new points.
    n = 143; m = 59;
    X = sin((1:n)' * [0.71 1.37 2.23]);
    Z = 0.9*cos((1:m)' * [0.53 1.91 2.77]);
    y = X(:, 1).^2 + X(:, 2).*X(:, 3);
    K = exp(-(sum(X.^2, 2) + sum(X.^2, 2)' - 2*(X*X'))) + 0.5*eye(n);
    a = zeros(n, 1); r = y; p = r; rs = r'*r;
    for it = 1:22
        q = K*p;
        step = rs / (p'*q);
        a = a + step*p;
        r = r - step*q;
        rsNew = r'*r;
        p = r + (rsNew/rs)*p;
        rs = rsNew;
    end
    pred = exp(-(sum(Z.^2, 2) + sum(X.^2, 2)' - 2*Z*X')) * a;
    fprintf('%.4g %.4g %.4g\n', mean(pred), max(pred), norm(pred));
end
