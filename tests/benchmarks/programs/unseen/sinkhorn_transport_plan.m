function sinkhorn_transport_plan()
% Entropy-regularised optimal transport between two distributions.
n = 90; m = 115;
x = linspace(0,1,n)'; y = linspace(0,1,m)';
a = exp(-(x-0.3).^2/0.02) + 0.05; a = a/sum(a);
b = exp(-(y-0.7).^2/0.05) + 0.05; b = b/sum(b);
C = (x - y').^2;
K = exp(-C/0.03);
v = ones(m,1);
for it = 1:30
    u = a./(K*v);
    v = b./(K'*u);
end
P = u.*K.*v';
fprintf('%.4g %.4g\n', sum(sum(P.*C)), max(P(:)));
end
