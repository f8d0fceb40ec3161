"""One job for each of many patients: in order, on all cores or a cluster, and resumable."""
