function texture_cooccurrence(h, w)
%#matile args 130, 170
% Haralick texture features from grey-level co-occurrence counts in four directions.
levels = 12;
img = zeros(h, w);
for r = 1:h
    for c = 1:w
        img(r,c) = 1 + mod(floor(r/5) + floor(c/3) + mod(r*c, 3), levels);
    end
end
offsets = [0 1; 1 1; 1 0; 1 -1];
G = zeros(levels, levels);
for d = 1:4
    for r = 1:h-1
        for c = 2:w-1
            a = img(r,c);
            b = img(r + offsets(d,1), c + offsets(d,2));
            G(a,b) = G(a,b) + 1;
        end
    end
end
P = (G + G') / (2*sum(G(:)));
[i, j] = meshgrid(1:levels);
nz = P(P > 0);
fprintf('%.4g %.4g %.4g\n', sum(sum((i - j).^2 .* P)), sum(nz.^2), -sum(nz .* log2(nz)));
end
