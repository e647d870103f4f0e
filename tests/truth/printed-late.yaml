title: The seventh of fifty starts prints MISMATCH
files: [nth.sh]
steps: [{ repeat: 50, steps: [{ run: [./nth.sh, $tmp, 7, PASS, MISMATCH], as: p }] }]
symptom: ['matches(main.p.stdout, "MISMATCH") > 0']
expected: reproduced
