function chebyshev_subspace_modes(n, p)
%#matile args 70, 6
% Leading modes of a covariance matrix by Chebyshev-filtered subspace iteration.
x = linspace(0,1,n)';
C = exp(-abs(x - x')/0.1)/5;
Q = sin(pi*x*(1:p));
for it = 1:10
    Z = 2*C*(C*Q) - Q;
    for j = 1:p
        z = Z(:,j);
        if j > 1
            z = z - Q(:,1:j-1)*(Q(:,1:j-1)'*z);
        end
        Q(:,j) = z/norm(z);
    end
end
lambda = sum(Q.*(C*Q),1);
fprintf('%.4g %.4g\n', max(lambda), sum(lambda));
end
