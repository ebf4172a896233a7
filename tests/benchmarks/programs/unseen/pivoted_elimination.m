function pivoted_elimination()
    % Solves a dense system by Gaussian elimination with partial pivoting.
    n = 87;
    [J, I] = meshgrid(1:n, 1:n);
    A = sin(0.37*I.*J + I) + 12*(I + J == n + 1);
    b = A * (1 + (1:n)'/n);
    for k = 1:n-1
        [~, p] = max(abs(A(k:n, k)));
        p = p + k - 1;
        if p ~= k
            A([k p], :) = A([p k], :);
            b([k p]) = b([p k]);
        end
        for i = k+1:n
            f = A(i, k) / A(k, k);
            A(i, k:n) = A(i, k:n) - f*A(k, k:n);
            b(i) = b(i) - f*b(k);
        end
    end
    x = zeros(n, 1);
    for i = n:-1:1
        x(i) = (b(i) - A(i, i+1:n)*x(i+1:n)) / A(i, i);
    end
    fprintf('%.4g %.4g %.4g\n', sum(x), norm(x), sum(log(abs(diag(A)))));
end
