function gauss_jordan_leontief(n)
%#matile args 62
% Leontief inverse of an input-output table by Gauss-Jordan elimination.
A = zeros(n, n);
for i = 1:n
    for j = 1:n
        A(i,j) = (1 + mod(3*i + 7*j + i*j, 11)) / (10*n);
    end
end
M = [eye(n) - A, eye(n)];
for k = 1:n
    M(k,:) = M(k,:) / M(k,k);
    for i = 1:n
        if i ~= k
            M(i,:) = M(i,:) - M(i,k) * M(k,:);
        end
    end
end
L = M(:, n+1:end);
demand = 10 + mod((1:n)', 7);
fprintf('%.4g %.4g\n', sum(L * demand), max(sum(L, 1)));
end
