function american_put_lattice(steps, nstrikes)
%#matile args 150, 13
% American put prices for a range of strikes on a binomial tree.
S0 = 100; r = 0.05; sigma = 0.25; dt = 1 / steps;
u = exp(sigma * sqrt(dt));
p = (exp(r*dt) - 1/u) / (u - 1/u);
disc = exp(-r*dt);
strikes = linspace(80, 120, nstrikes);
price = zeros(1, nstrikes);
for k = 1:nstrikes
    S = S0 * u .^ (-steps:2:steps);
    V = max(strikes(k) - S, 0);
    for n = steps:-1:1
        for j = 1:n
            S(j) = S(j) * u;
            V(j) = max(disc * (p*V(j+1) + (1-p)*V(j)), strikes(k) - S(j));
        end
    end
    price(k) = V(1);
end
fprintf('%.4g %.4g\n', mean(price), price(end));
end
