function softmax_classifier()
    % Trains a multinomial logistic classifier by batch gradient descent.
    n = 213; d = 13; classes = 5;
    label = mod((1:n)', classes) + 1;
    X = cos(label*(1:d)*0.8) + 1.3*sin((1:n)'*(1:d)*0.173);
    Y = double(label == 1:classes);
    W = zeros(d, classes); b = zeros(1, classes);
    for epoch = 1:24
        Z = X*W + b;
        P = exp(Z - max(Z, [], 2));
        P = P ./ sum(P, 2);
        W = W - 0.4*(X'*(P - Y)/n + 0.01*W);
        b = b - 0.4*mean(P - Y, 1);
    end
    fprintf('%.4g %.4g\n', -mean(log(sum(P.*Y, 2))), norm(W, 'fro'));
end
