create schema archive;
create schema latest;
