function ldl_stiffness_factor(n)
%#matile args 110
% LDL' factorisation of a dense stiffness matrix and its log determinant.
K = zeros(n);
for j = 1:n
    for i = 1:n
        K(i,j) = 1/(1 + abs(i-j)) + 2*(i == j);
    end
end
L = eye(n); d = zeros(n,1);
for j = 1:n
    v = zeros(n,1);
    s = K(j,j);
    for k = 1:j-1
        v(k) = L(j,k)*d(k);
        s = s - L(j,k)*v(k);
    end
    d(j) = s;
    for i = j+1:n
        s = K(i,j);
        for k = 1:j-1
            s = s - L(i,k)*v(k);
        end
        L(i,j) = s/d(j);
    end
end
fprintf('%.4g %.4g\n', sum(log(d)), sum(abs(L(:))));
end
