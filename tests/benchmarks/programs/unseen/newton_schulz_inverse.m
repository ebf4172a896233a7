function newton_schulz_inverse(n, iters)
    %#matile args 38, 9
    % Inverts a covariance matrix by Newton-Schulz iteration.
    t = (1:n)';
    A = exp(-abs(t - t')/3) + 0.8*eye(n);
    X = eye(n) / max(sum(abs(A), 2));
    for k = 1:iters
        X = X * (2*eye(n) - A*X);
    end
    fprintf('%.4g %.4g %.4g\n', trace(X), sum(X(:)), norm(X, 'fro'));
end
