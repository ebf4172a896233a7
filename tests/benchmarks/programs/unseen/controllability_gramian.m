function controllability_gramian()
% Controllability Gramian of a chain of coupled rooms by Smith's doubling iteration.
n = 38;
A = 0.6*eye(n) + 0.2*diag(ones(n-1,1),1) + 0.15*diag(ones(n-1,1),-1);
B = cos((1:n)'*(1:3)*0.1);
W = B*B';
for k = 1:6
    W = W + A*W*A';
    A = A*A;
end
fprintf('%.4g %.4g\n', trace(W), norm(W,'fro'));
end
