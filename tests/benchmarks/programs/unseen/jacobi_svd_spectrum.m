function jacobi_svd_spectrum
% Singular values of a tall matrix by one-sided Jacobi rotations.
m = 90; n = 22; sweeps = 6;
A = cos((1:m)' * (1:n) * 0.037) + 1 ./ ((1:m)' + (1:n));
for s = 1:sweeps
    for p = 1:n-1
        for q = p+1:n
            a = A(:,p)' * A(:,p);
            b = A(:,q)' * A(:,q);
            g = A(:,p)' * A(:,q);
            theta = 0.5 * atan2(2*g, a - b);
            col = cos(theta)*A(:,p) + sin(theta)*A(:,q);
            A(:,q) = -sin(theta)*A(:,p) + cos(theta)*A(:,q);
            A(:,p) = col;
        end
    end
end
sv = sqrt(sum(A.^2));
fprintf('%.4g %.4g %.4g\n', max(sv), min(sv), sum(sv));
end
