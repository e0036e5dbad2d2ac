"""The Review page, where a registrar decides the reports that the model deferred."""
