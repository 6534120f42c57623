package metrics

import "github.com/slugring/slugring/node/client"

// backupSamples describe the whole cluster's schedule, so every node gives the same.
func backupSamples(backups client.Backups) []sample {
	var last client.ScheduledBackup
	var failure client.BackupFailure
	if backups.Last != nil {
		last = *backups.Last
	}
	if backups.LastFailure != nil {
		failure = *backups.LastFailure
	}
	return []sample{
		gauge("backup_interval_seconds", "The value of --backup-every.", backups.EverySeconds),
		gauge("backup_last_success_timestamp_seconds", "When the newest scheduled backup that is whole began, or 0.", max(0, last.BeganAt.Unix())),
		gauge("backup_last_size_bytes", "The size of that backup.", last.Bytes),
		gauge("backup_last_duration_seconds", "How long it took to write that backup and read it back.", last.Seconds),
		gauge("backup_last_failure_timestamp_seconds", "When a scheduled backup last failed, or 0.", max(0, failure.At.Unix())),
		flag("backup_failing", "1 if the last attempt failed.", backups.Failing),
	}
}
