function network_triangle_count
% Triangles and clustering coefficients by intersecting sorted adjacency lists.
n = 330;
first = ones(n+1, 1);
adj = zeros(60*n, 1);
m = 0;
for i = 1:n
    for j = 1:n
        if i ~= j && (abs(i - j) <= 3 || mod(i*j + i + j, 53) == 7 || mod(i*j, 97) == 1)
            m = m + 1;
            adj(m) = j;
        end
    end
    first(i+1) = m + 1;
end
tri = zeros(n, 1);
for i = 1:n
    for e = first(i):first(i+1)-1
        j = adj(e);
        p = first(i); q = first(j);
        while p < first(i+1) && q < first(j+1)
            if adj(p) == adj(q)
                tri(i) = tri(i) + 1;
                p = p + 1; q = q + 1;
            elseif adj(p) < adj(q)
                p = p + 1;
            else
                q = q + 1;
            end
        end
    end
end
deg = diff(first);
fprintf('%.4g %.4g %.4g\n', sum(tri)/6, mean(tri ./ (deg .* (deg - 1))), max(deg));
end
