title: Identical variants that print 1000 to 1099 at random differ
rounds: 10
steps: [{ run: [shuf, -i, 1000-1099, -n, 1], as: p }]
variants: { a: {}, b: {} }
symptom: ['number(a.p.stdout, "\d+") / number(b.p.stdout, "\d+") > 1.03']
expected: absent
