function rna_base_pairing()
% Nussinov dynamic programme for the largest number of nested base pairs.
n = 115;
base = mod(mod((1:n).^2*7 + 3*(1:n),101),4);
N = zeros(n);
for span = 4:n-1
    for i = 1:n-span
        j = i + span;
        best = N(i+1,j-1) + (base(i) + base(j) == 3);
        for k = i:j-1
            best = max(best, N(i,k) + N(k+1,j));
        end
        N(i,j) = best;
    end
end
fprintf('%.4g %.4g\n', N(1,n), mean(N(:)));
end
