function crank_nicolson_rod()
    % Integrates heat flow in a rod by Crank-Nicolson with the Thomas algorithm.
    n = 311; r = 1.9;
    x = linspace(0, 1, n)';
    T = 20 + 80*exp(-((x - 0.35)/0.06).^2);
    c = zeros(n, 1); d = zeros(n, 1);
    for step = 1:170
        d(1) = T(1);
        for i = 2:n-1
            rhs = r/2*(T(i-1) + T(i+1)) + (1 - r)*T(i);
            w = 1 + r + r/2*c(i-1);
            c(i) = -r/2 / w;
            d(i) = (rhs + r/2*d(i-1)) / w;
        end
        for i = n-1:-1:2
            T(i) = d(i) - c(i)*T(i+1);
        end
    end
    fprintf('%.4g %.4g\n', mean(T), max(T));
end
