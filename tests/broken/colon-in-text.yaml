title: Slow copies: a colon in bare text
steps: [sync: device]
symptom: main.error != none
expected: absent
