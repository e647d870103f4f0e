title: A program that is slow only while it warms up is slow
files: [nth.sh]
warmup: 2
samples: 10
steps: [{ run: [./nth.sh, $tmp, 1, 10.5 ms, 400.5 ms], as: p }]
symptom: ['number(main.p.stdout, "([\d.]+) ms") > 100']
expected: absent
