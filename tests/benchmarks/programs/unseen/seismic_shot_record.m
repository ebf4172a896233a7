function seismic_shot_record()
% Fourth-order acoustic wave propagation through two layers with surface geophones.
nz = 45; nx = 66; nt = 50;
c2 = 0.12*ones(nz,nx); c2(20:end,:) = 0.25;
p = zeros(nz,nx); pold = p; pnew = p;
record = zeros(nt,nx);
for t = 1:nt
    for j = 3:nx-2
        for i = 3:nz-2
            lap = -5*p(i,j) + 4/3*(p(i-1,j)+p(i+1,j)+p(i,j-1)+p(i,j+1)) ...
                - (p(i-2,j)+p(i+2,j)+p(i,j-2)+p(i,j+2))/12;
            pnew(i,j) = 2*p(i,j) - pold(i,j) + c2(i,j)*lap;
        end
    end
    a = (0.2*(t-12))^2;
    pnew(12,30) = pnew(12,30) + (1-2*a)*exp(-a);
    pold = p; p = pnew;
    record(t,:) = p(4,:);
end
fprintf('%.4g %.4g\n', sum(p(:).^2), max(abs(record(:))));
end
