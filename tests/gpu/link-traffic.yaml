title: The driver counts a download as traffic out of the card
requires:
  - gpu.has_pcie_link

buffers:
  on_host: { type: u32, len: 32 MiB, memory: pinned }
  on_card: { type: u32, len: 32 MiB, fill: 7 }
steps:
  - { copy: on_card, to: on_host, as: download }

figures:
  traffic_out: main.download.gpu.pcie_tx
  download_rate: main.download.rate
symptom:
  - traffic_out > download_rate / 10
expected: reproduced
