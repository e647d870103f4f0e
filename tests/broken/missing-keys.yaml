kernel: scale.cu
buffers:
  data: { len: 1024 }
