set(STUDY_SOURCES
  draw.c scenario.c scenario_xml.c study.c
  etc_file.c etc_play.c etc_random.c etc_study.c)
