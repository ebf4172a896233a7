function kaplan_meier_survival()
% Kaplan-Meier survival curve and restricted mean from censored follow-up times.
n = 7500;
id = (1:n)';
time = (1 + mod(id*1237,10007)).^1.5/1000;
event = mod(id*13,10) < 7;
[time,order] = sort(time);
event = event(order);
atRisk = (n:-1:1)';
S = cumprod(1 - event./atRisk);
hazard = cumsum(1./atRisk(event));
rmst = sum(diff([0; time]).*[1; S(1:end-1)]);
fprintf('%.4g %.4g %.4g\n', rmst, mean(S(time < 365)), hazard(end));
end
