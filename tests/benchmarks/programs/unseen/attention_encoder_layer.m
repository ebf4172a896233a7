function attention_encoder_layer
% One multi-head self-attention layer with a residual and layer normalisation.
T = 50; d = 48; heads = 4;
dh = d / heads;
X = sin((1:T)' * (1:d) * 0.13);
g = (1:d)' * (1:d);
Q = X * cos(0.11*g) / sqrt(d);
K = X * sin(0.17*g) / sqrt(d);
V = X * cos(0.23*g + 1) / sqrt(d);
Y = zeros(T, d);
for h = 1:heads
    c = (h-1)*dh + (1:dh);
    S = Q(:,c) * K(:,c)' / sqrt(dh);
    P = exp(S - max(S, [], 2));
    P = P ./ sum(P, 2);
    Y(:,c) = P * V(:,c);
end
Z = X + Y;
Z = (Z - mean(Z, 2)) ./ std(Z, 0, 2);
fprintf('%.4g %.4g %.4g\n', norm(Y, 'fro'), mean(abs(Z(:))), max(Z(:)));
end
