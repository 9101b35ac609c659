from in_process import in_process as in_process
