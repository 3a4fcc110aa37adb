pytorch:
  written: true
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "train.py", line 9, in <module>
        loss.backward()
    torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity of 15.77 GiB of which 1.12 GiB is free.
