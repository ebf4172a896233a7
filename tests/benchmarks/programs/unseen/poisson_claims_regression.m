function poisson_claims_regression()
% Poisson regression of insurance claim counts by iteratively reweighted least squares.
n = 650; p = 9;
X = [ones(n,1), sin((1:n)'*(1:p-1)*0.113)];
y = mod((1:n)',3) + 2*(X(:,2) > 0.3) + (X(:,5) < -0.4);
beta = zeros(p,1);
for it = 1:8
    mu = exp(X*beta);
    H = X'*(X.*mu);
    beta = beta + H\(X'*(y - mu));
end
mu = exp(X*beta);
fprintf('%.4g %.4g\n', norm(beta), sum((y-mu).^2./mu));
end
