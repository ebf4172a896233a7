function spiking_neuron_network()
    % Simulates an integer integrate-and-fire network with sparse synapses.
    n = 173; fan = 11; steps = 390;
    target = mod((1:n)'*(3:2:2*fan+1) + 7*(1:fan), n) + 1;
    drive = 70 + mod(13*(1:n)', 47);
    v = mod(101*(1:n)', 900);
    rest = zeros(n, 1); spikes = zeros(n, 1);
    for t = 1:steps
        syn = zeros(n, 1);
        for i = 1:n
            if rest(i) > 0
                rest(i) = rest(i) - 1;
                continue
            end
            v(i) = v(i) - floor(v(i)/16) + drive(i);
            if v(i) > 1000
                v(i) = 0; rest(i) = 3;
                spikes(i) = spikes(i) + 1;
                w = 25 - 85*(mod(i, 5) == 0);
                for j = 1:fan
                    syn(target(i, j)) = syn(target(i, j)) + w;
                end
            end
        end
        v = v + syn;
    end
    fprintf('%.4g %.4g %.4g\n', sum(spikes), max(spikes), mean(v));
end
