title: Pinned uploads reach under 40% of the link
buffers: { on_host: { type: u32, len: 64 MiB, memory: pinned, fill: 7 }, on_card: { type: u32, len: 64 MiB } }
steps: [{ copy: on_host, to: on_card, as: up }]
symptom: ["main.up.rate < 0.4 * pcie_rate(gpu.pcie_max_gen, gpu.pcie_max_width)"]
expected: absent
