// Installs the programs that the tests start. Test files run side by side, and two installs at once would collide.
import { postgresPrograms } from '../../libs/store/src/cluster/programs';
import { chromiumProgram, softwareGpu } from './browser';
import { redisProgram, seaweedProgram } from './services';

await postgresPrograms();
redisProgram();
seaweedProgram();
chromiumProgram();
softwareGpu();
