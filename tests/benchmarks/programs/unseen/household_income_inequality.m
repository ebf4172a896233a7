function household_income_inequality
% Weighted Gini coefficient and regional poverty rates from a household survey.
n = 5300; nregions = 17;
id = (1:n)';
region = 1 + mod(7*id + floor(id/13), nregions);
weight = 1 + mod(id, 5);
u = (mod(id*619, 10007) + 0.5) / 10007;
income = (18 + region) .* (u ./ (1 - u)).^0.35;
[sorted, order] = sort(income);
w = weight(order);
pop = cumsum(w) / sum(w);
share = cumsum(w .* sorted) / sum(w .* sorted);
gini = 1 - sum(w .* (share + [0; share(1:end-1)])) / sum(w);
med = sorted(find(pop >= 0.5, 1));
poor = income < 0.6 * med;
rate = accumarray(region(poor), weight(poor), [nregions 1]) ./ accumarray(region, weight);
fprintf('%.4g %.4g %.4g\n', gini, med, max(rate));
end
