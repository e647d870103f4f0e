title: Two identical variants differ
buffers: { on_host: { type: u32, len: 32 MiB, memory: pinned, fill: 7 }, on_card: { type: u32, len: 32 MiB } }
steps: [{ copy: on_host, to: on_card, as: up }]
variants: { a: {}, b: {} }
symptom: [abs(a.up.time - b.up.time) > 1 us]
expected: absent
