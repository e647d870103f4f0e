title: Most uploads are slower than those of an identical variant
buffers: { on_host: { type: u32, len: 32 MiB, memory: pinned, fill: 7 }, on_card: { type: u32, len: 32 MiB } }
steps: [{ copy: on_host, to: on_card, as: up }]
variants: { a: {}, b: {} }
figures: { usual: b.up.time }
symptom: [count(a.up.time > usual) >= 9]
expected: absent
