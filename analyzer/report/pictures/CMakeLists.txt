mpiwhy_library(analyzer/model analyzer/views analyzer/wording nlohmann_json::nlohmann_json)
