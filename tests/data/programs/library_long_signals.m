function library_long_signals()
% Convolutions, transforms and sorts that are long enough for the library's blocked loops.
A = mod((1:23)' * (1:6), 7) - 2;
K = mod((1:3)' * (2:4), 5) - 1;
show(conv2(A, K));
show(conv2(A, K, 'same'));
show(conv2(A(:), (1:19)', 'valid'));
show(conv2(A(:)', [1 -2 3 5], 'same'));
show(conv(A(:, 1) + 2i, [1i 2 3]));
show(conv2(K, A));
for m = [1 2 9 10 11 18 23]
    for p = [1 2 3 12]
        show(conv2(A(1:m, :), A(1:p, 1:2), 'same'));
    end
end
for p = [1 4 16 17]
    show(conv2(A, A(1:p, 1:3), 'valid'));
    show(filter(1:p, 2, A));
end
% An infinite weight meets nothing past the ends.
fprintf('%d\n', nnz(isfinite(conv(ones(1, 20), [1 Inf 1]))));

[y, z] = filter([1 2 3], 1, A, A(1:2, :));
show(y);
show(z);
[y, z] = filter([1 2 3], 2, A(:)', [1 2]);
show(y);
show(z);
show(filter([1 2 3], 1, A, [], 2));

x = mod((1:128) * 37, 11) - 4;
show(fft(x(1:2)));
show(fft(x(1:32)));
show(ifft(x(1:64) + 1i * x(65:128)));
for n = 2 .^ (0:7)
    show(fft(x(1:n)));
end
fprintf('%g ', angle(fft([-1 -1 -1 -1 -1 -1 -1 -1])), angle(fft([0 1 0 1])));
fprintf('\n');

v = mod((1:300) * 37, 101);
v(7:50:end) = NaN;
up = sort(v);
down = sort(v, 'descend');
show(up(1:294));
show(down(7:300));
show(sort(A));
show(sort(A(:, 1) + 1i * A(:, 2) / 8));
end

function show(y)
weights = mod(1:numel(y), 13) + 1;
total = sum(weights(:) .* y(:));
fprintf('%dx%d %.4g %.4g\n', size(y, 1), size(y, 2), real(total) + 0.25, imag(total) + 0.25);
end
