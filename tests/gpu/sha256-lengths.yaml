title: Both SHA-256 kernels agree with the host on each side of the padding's edges

kernel: ../../kernels/sha256.cu
params:
  lengths: [0, 55, 56, 63, 64, 65, 1000003]
  each: 3 # messages of each length; end to end, they start at odd addresses
buffers:
  messages: { type: u8, len: each * 1000003, fill: random }
  by_bytes: { type: u8, len: 7 * each * 32 }
  by_words: { type: u8, len: 7 * each * 32 }
  by_host:  { type: u8, len: 7 * each * 32, memory: pageable }
steps:
  - repeat: 7
    index: i
    steps:
      - { launch: sha256_bytes, block: each, args: [messages, "lengths[i]", each, by_bytes + i * each * 32] }
      - { launch: sha256_words, block: each, args: [messages, "lengths[i]", each, by_words + i * each * 32] }
      - { sha256: messages, len: "lengths[i]", pieces: each, to: by_host + i * each * 32 }

valid:
  - main.by_host[0] == 0xe3 and main.by_host[31] == 0x55 # the published digest of the empty message
symptom:
  - main.by_bytes == main.by_host
  - main.by_words == main.by_host
expected: reproduced
