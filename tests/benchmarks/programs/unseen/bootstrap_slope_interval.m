function bootstrap_slope_interval()
    % Bootstraps the standard error and interval of a regression slope.
    n = 137; reps = 235;
    x = linspace(0, 6, n)';
    y = 1.5 + 0.8*x + sin(2.4*(1:n)');
    k = reshape(1:n*reps, n, reps);
    idx = mod(mod(mod(k, 1009).^2, 1013) + mod(17*k, 911), n) + 1;
    xs = x(idx); ys = y(idx);
    xs = xs - mean(xs); ys = ys - mean(ys);
    slopes = sort(sum(xs.*ys) ./ sum(xs.^2));
    fprintf('%.4g %.4g %.4g %.4g\n', mean(slopes), std(slopes), slopes(ceil(0.025*reps)), slopes(floor(0.975*reps)));
end
