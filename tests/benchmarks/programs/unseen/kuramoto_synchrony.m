function kuramoto_synchrony()
    % Simulates distance-coupled phase oscillators with Heun's method.
    n = 53; dt = 0.05;
    k = (1:n)';
    omega = 0.5*sin(1.7*k);
    K = 0.25*exp(-abs(k - k')/8);
    theta = 1.8*cos(0.9*k);
    order = zeros(1, 16);
    for step = 1:numel(order)
        f1 = drift(theta, omega, K);
        f2 = drift(theta + dt*f1, omega, K);
        theta = theta + dt/2*(f1 + f2);
        order(step) = hypot(mean(cos(theta)), mean(sin(theta)));
    end
    fprintf('%.4g %.4g %.4g\n', order(end), mean(order), std(theta));
end

function f = drift(theta, omega, K)
    f = omega + sum(K .* sin(theta' - theta), 2);
end
