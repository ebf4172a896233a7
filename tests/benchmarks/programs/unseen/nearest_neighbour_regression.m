function nearest_neighbour_regression
% Distance-weighted k-nearest-neighbour prediction on a held-out set.
ntrain = 260; ntest = 70; dim = 6; k = 7;
freq = sqrt([2 3 5 7 11 13]);
X = sin((1:ntrain)' * freq(1:dim));
Q = sin(((1:ntest)' + 500) * freq(1:dim));
y = X(:,1) + X(:,2).^2 - 0.5*X(:,3);
truth = Q(:,1) + Q(:,2).^2 - 0.5*Q(:,3);
D = sum(X.^2, 2) + sum(Q.^2, 2)' - 2*X*Q';
[Ds, idx] = sort(D);
W = 1 ./ (0.05 + Ds(1:k,:));
pred = (sum(W .* y(idx(1:k,:))) ./ sum(W))';
fprintf('%.4g %.4g\n', sqrt(mean((pred - truth).^2)), mean(pred));
end
